from transcript_tools.cli import main

main()
