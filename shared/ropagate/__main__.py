from ropagate.cli.main import main

main(prog_name="ropagate")
