"""Only its own pages and localhost's may use whisper-server."""

import sys

from origins import check_origins

check_origins(["whisper-server", "--port", "{port}", "-m", sys.argv[1]], "/health", "/inference")
