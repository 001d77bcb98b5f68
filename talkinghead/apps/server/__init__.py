"""One server for the job API, live streaming and the studio."""
