from tsheg_app.cli import main

main()
