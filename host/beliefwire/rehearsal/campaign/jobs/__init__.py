"""What the campaign knows of each job: how to set it up, and how to judge it."""

from beliefwire.rehearsal.campaign.jobs import codebook, field, track

JOBS = {job.name: job for job in (track.JOB, field.JOB, codebook.JOB)}
