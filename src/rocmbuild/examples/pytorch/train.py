"""Trains a small convolutional network to tell stripes that run across from stripes that run down."""

import sys

import torch

device = sys.argv[1] if len(sys.argv) > 1 else "cuda"  # PyTorch calls an AMD GPU `cuda` too
if device != "cpu" and not torch.cuda.is_available():
    sys.exit("No usable GPU was found. `babs doctor` says why.")


def batch(size: int) -> tuple[torch.Tensor, torch.Tensor]:
    labels = torch.randint(2, (size,))
    across = torch.randn(size, 1, 16, 1).expand(-1, -1, -1, 16)
    images = torch.where(labels.view(-1, 1, 1, 1) == 1, across, across.transpose(2, 3))
    return (images + 0.3 * torch.randn(size, 1, 16, 16)).to(device), labels.to(device)


torch.manual_seed(0)
layers = [torch.nn.Conv2d(1, 8, 3), torch.nn.ReLU(), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()]
model = torch.nn.Sequential(*layers, torch.nn.Linear(8, 2)).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
for _ in range(100):
    images, labels = batch(64)
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()

images, labels = batch(1000)
accuracy = (model(images).argmax(1) == labels).float().mean().item()
if accuracy < 0.95:
    sys.exit(f"Training on {device} reached only {accuracy:.0%}. Run `babs doctor`.")
print(f"Training on {device} gave the right result: {accuracy:.0%} of new images are told apart.")
