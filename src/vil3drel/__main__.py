from vil3drel.cli.main import main

main()
