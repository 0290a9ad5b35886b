from mteanalysis.cli.main import run

run()
