# The targets that the pinned runtime and compiler both know, by family.
# gc: the graphics core's version, as the driver reports it. pci: examples of device ids.
# products: those to show. also: the others that --gfx and the menu take.
# features: what may follow the name, as in gfx90a:xnack-.
# warning: a fault of the chip, which the menu, the plan, the build and doctor all show.
GCN 4:
  gfx803: {products: "RX 580, R9 Fury", pci: 67df 67ef 7300,
    also: [RX 460, RX 470, RX 480, RX 550, RX 560, RX 560X, RX 570, RX 590, R9 Fury X, R9 Nano, Polaris]}
Vega:
  gfx900: {products: "RX Vega 56, RX Vega 64, MI25", gc: 9.0.1, pci: 6860 687f, features: xnack,
    also: [Vega Frontier Edition]}
  gfx902: {products: "Ryzen 2000 APU, Ryzen 3000 APU", gc: 9.1.0 9.2.2, pci: 15dd 15d8, integrated: yes, features: xnack,
    also: [Ryzen 2200G, Ryzen 2400G, Ryzen 3200G, Ryzen 3400G, Ryzen 2500U, Ryzen 3500U, Vega 3, Vega 6, Vega 8, Vega 11]}
  gfx906: {products: "Radeon VII, MI50, MI60", gc: 9.4.0, pci: 66a0 66a1 66af, features: sramecc xnack,
    also: [Pro VII]}
  gfx90c: {products: "Ryzen 4000, Ryzen 5000", gc: 9.3.0, pci: 1636 1638 164c 15e7, integrated: yes, features: xnack,
    also: [Ryzen 4650G, Ryzen 4700U, Ryzen 4800U, Ryzen 5600G, Ryzen 5700G, Ryzen 5700U, Ryzen 5800H, Vega 6, Vega 7, Vega 8]}
CDNA:
  gfx908: {products: MI100, gc: 9.4.1, pci: 738c 738e, features: sramecc xnack}
  gfx90a: {products: "MI210, MI250", gc: 9.4.2, pci: 7408 740c 740f, features: sramecc xnack,
    also: [MI250X]}
  gfx942: {products: "MI300A, MI300X, MI325X", gc: 9.4.3, pci: 74a1, features: sramecc xnack,
    also: [MI300]}
  gfx950: {products: "MI350X, MI355X", features: sramecc xnack}
RDNA 1:
  gfx1010: {products: "RX 5600, RX 5700", gc: 10.1.10, pci: 731f 7310, features: xnack,
    also: [RX 5600 XT, RX 5600M, RX 5700 XT, RX 5700M, W5700]}
  gfx1011: {products: Pro V520, gc: 10.1.2, pci: 7360 7362, features: xnack,
    also: [Pro 5600M]}
  gfx1012: {products: "RX 5300, RX 5500", gc: 10.1.1, pci: 7340 7341, features: xnack,
    also: [RX 5300M, RX 5500 XT, RX 5500M, W5500, W5500M]}
  gfx1013: {products: BC-250, gc: 10.1.3 10.1.4, pci: 13fe, integrated: yes, features: xnack,
    warning: "Its compute queue, which ROCm needs, freezes and gives wrong results."}
RDNA 2:
  gfx1030: {products: "RX 6800, RX 6900, W6800", gc: 10.3.0, pci: 73bf 73af 73a5,
    also: [RX 6800 XT, RX 6900 XT, RX 6950 XT, V620]}
  gfx1031: {products: "RX 6700 XT, RX 6800M", gc: 10.3.2, pci: 73df,
    also: [RX 6700, RX 6700M, RX 6750 XT, RX 6750 GRE, RX 6850M XT]}
  gfx1032: {products: "RX 6600, RX 6650 XT", gc: 10.3.4, pci: 73ff 73ef,
    also: [RX 6600 XT, RX 6600M, RX 6600S, RX 6650M, RX 6650M XT, RX 6700S, RX 6800S, W6600, W6600M]}
  gfx1033: {products: Steam Deck, gc: 10.3.1, pci: 163f, integrated: yes}
  gfx1034: {products: "RX 6500 XT, RX 6500M, RX 6400", gc: 10.3.5, pci: 743f,
    also: [RX 6300, RX 6300M, RX 6500, W6300, W6400, W6500M]}
  gfx1035: {products: Radeon 680M, gc: 10.3.3, pci: 1681 164d, integrated: yes,
    also: [Radeon 660M, Ryzen 6800U, Ryzen 6800H, Ryzen 6900HX, Ryzen 7735HS, Rembrandt]}
  gfx1036: {products: "Raphael, Granite Ridge, Mendocino", gc: 10.3.6 10.3.7, pci: 164e 13c0, integrated: yes,
    also: [Radeon 610M]}
RDNA 3:
  gfx1100: {products: "RX 7900 XTX, RX 7900 XT, RX 7900 GRE", gc: 11.0.0, pci: 744c,
    also: [RX 7900, RX 7900M, W7800, W7900]}
  gfx1101: {products: "RX 7800 XT, RX 7700 XT", gc: 11.0.3, pci: 7460,
    also: [RX 7700, RX 7800, RX 7800M, W7700, V710]}
  gfx1102: {products: "RX 7600, RX 7700S", gc: 11.0.2, pci: 7480,
    also: [RX 7600 XT, RX 7600M, RX 7600M XT, RX 7600S, RX 7650 GRE, W7500, W7600]}
  gfx1103: {products: "Radeon 780M, Radeon 760M", gc: 11.0.1 11.0.4, pci: 15bf, integrated: yes,
    also: [Radeon 740M, Ryzen 7840U, Ryzen 7840HS, Ryzen 7940HS, Ryzen 8600G, Ryzen 8700G, Ryzen 8845HS, Phoenix]}
RDNA 3.5:
  gfx1150: {products: "Strix Point, Radeon 890M", gc: 11.5.0, pci: 150e, integrated: yes,
    also: [Radeon 880M, Ryzen AI 9 365, Ryzen AI 9 HX 370]}
  gfx1151: {products: "Strix Halo, Radeon 8060S", gc: 11.5.1, integrated: yes,
    also: [Radeon 8040S, Radeon 8050S, Ryzen AI Max 385, Ryzen AI Max 390, Ryzen AI Max+ 395]}
  gfx1152: {products: "Radeon 860M, Radeon 840M", gc: 11.5.2, pci: 1114, integrated: yes,
    also: [Ryzen AI 5 340, Ryzen AI 7 350, Krackan Point]}
  gfx1153: {products: Radeon 820M, gc: 11.5.3, integrated: yes}
RDNA 4:
  gfx1200: {products: RX 9060, gc: 12.0.0,
    also: [RX 9060 XT]}
  gfx1201: {products: "RX 9070, AI PRO R9700", gc: 12.0.1, pci: 7550 7551,
    also: [RX 9070 XT, RX 9070 GRE]}
