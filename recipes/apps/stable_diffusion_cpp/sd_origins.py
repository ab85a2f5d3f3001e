"""Only its own pages and localhost's may use sd-server."""

from flux import PARTS, write_model
from origins import check_origins

write_model()
server = ["sd-server", "--listen-port", "{port}", "--diffusion-model", "flux.safetensors", *PARTS]
check_origins(server, "/v1/models", "/sdapi/v1/txt2img")
