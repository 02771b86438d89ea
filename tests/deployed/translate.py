"""Prints the CloudFormation that SAM makes of a template. It runs in the environment that holds the translator."""

import json
import sys
from pathlib import Path

from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse


class NoManagedPolicies:
    def load(self):
        return {}


template = yaml_parse(Path(sys.argv[1]).read_text(encoding="utf-8"))
if "Transform" in template:
    # What `sam deploy` does once it has uploaded the code.
    template["Globals"]["Function"]["CodeUri"] = "s3://code/functions.zip"
    template["Resources"]["Layer"]["Properties"]["ContentUri"] = "s3://code/layer.zip"
    template = transform(template, {}, NoManagedPolicies())
print(json.dumps(template))
