from vsatool.cli.main import main

main()
