"""What the commands need to talk to the service, to git and to dbt Cloud."""
