import os

from hypothesis import settings

os.environ.update(AWS_EC2_METADATA_DISABLED="true", DO_NOT_TRACK="1", SAM_CLI_TELEMETRY="0", ROPAGATE_CACHE_DIR="")

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
