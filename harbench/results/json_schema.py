"""The JSON Schema of a record. `python -m harbench.results.json_schema` prints it."""

import json

import msgspec

from harbench.results.record import FORMAT, Record


def record_schema() -> str:
    schema = msgspec.json.schema(Record)
    record = schema["$defs"]["Record"]
    record["properties"]["format"] = {"const": FORMAT}
    record["required"] = ["format", *record["required"]]
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
    return json.dumps(whole, indent=2, sort_keys=True) + "\n"


if __name__ == "__main__":
    print(record_schema(), end="")
