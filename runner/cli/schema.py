"""`runner schema`"""

import json

import click


@click.command("schema")
@click.option("--markdown", is_flag=True, help="Print it as the plan reference page.")
def command(markdown: bool) -> None:
    """Print the JSON Schema of plans, for editors."""
    from runner.plan import schema

    click.echo(schema.reference_page() if markdown else json.dumps(schema.json_schema(), indent=2))
