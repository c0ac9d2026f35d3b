"""One file's versions, and who wrote each line. Nothing here touches a file or a database."""
