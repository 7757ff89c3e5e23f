"""Names the jobs' code in every boot record. The host fills it in when it stages that code."""

CODE_DIGEST = ""
