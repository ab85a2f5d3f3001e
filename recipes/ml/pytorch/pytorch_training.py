"""A convolutional net and a transformer learn on the device that is named, as they do on the CPU in fp32."""

import copy
import sys

import torch
from torch import nn

DEVICE = sys.argv[1]
torch.manual_seed(0)


def losses(model, inputs, device, half):
    model, inputs, labels = copy.deepcopy(model).to(device), inputs.to(device), torch.arange(8, device=device) % 4
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)
    scaler, found = torch.amp.GradScaler(device, init_scale=128, enabled=half), []
    for _ in range(4):
        with torch.autocast(device, torch.float16, enabled=half):
            loss = nn.functional.cross_entropy(model(inputs), labels)
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        found.append(loss.item())
    return found


convolutions = [nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 8, 3, groups=8)]
attention = [nn.Embedding(50, 16), nn.TransformerEncoderLayer(16, 2, 32, dropout=0, batch_first=True)]
for layers, inputs in ((convolutions, torch.randn(8, 3, 14, 14)), (attention, torch.randint(50, (8, 8)))):
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(128, 4))
    right = losses(model, inputs, "cpu", half=False)
    assert right[-1] < 0.9 * right[0]
    for half, bound in ((False, 1e-4), (True, 1e-2)):
        torch.testing.assert_close(losses(model, inputs, DEVICE, half), right, atol=bound, rtol=0)
