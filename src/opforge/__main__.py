from opforge.cli import run

run()
