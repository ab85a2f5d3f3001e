# The targets that the pinned runtime and compiler both know, by family.
# gc: the graphics core's version, as the driver reports it. pci: examples of device ids.
# features: what may follow the name, as in gfx90a:xnack-.
GCN 4:
  gfx803: {products: "RX 460-590, R9 Fury", pci: 67df 67ef 7300}
Vega:
  gfx900: {products: "RX Vega 56, RX Vega 64, MI25", gc: 9.0.1, pci: 6860 687f, features: xnack}
  gfx902: {products: "Ryzen 2000 APU, Ryzen 3000 APU", gc: 9.1.0 9.2.2, pci: 15dd 15d8, integrated: yes, features: xnack}
  gfx906: {products: "Radeon VII, MI50, MI60", gc: 9.4.0, pci: 66a0 66a1 66af, features: sramecc xnack}
  gfx90c: {products: "Ryzen 4000, Ryzen 5000", gc: 9.3.0, pci: 1636 1638 164c 15e7, integrated: yes, features: xnack}
CDNA:
  gfx908: {products: MI100, gc: 9.4.1, pci: 738c 738e, features: sramecc xnack}
  gfx90a: {products: "MI210, MI250", gc: 9.4.2, pci: 7408 740c 740f, features: sramecc xnack}
  gfx942: {products: "MI300A, MI300X, MI325X", gc: 9.4.3, pci: 74a1, features: sramecc xnack}
  gfx950: {products: "MI350X, MI355X", features: sramecc xnack}
RDNA 1:
  gfx1010: {products: "RX 5600, RX 5700", gc: 10.1.10, pci: 731f 7310, features: xnack}
  gfx1011: {products: Pro V520, gc: 10.1.2, pci: 7360 7362, features: xnack}
  gfx1012: {products: "RX 5300, RX 5500", gc: 10.1.1, pci: 7340 7341, features: xnack}
  gfx1013: {products: BC-250, gc: 10.1.3 10.1.4, pci: 13fe, integrated: yes, features: xnack}
RDNA 2:
  gfx1030: {products: "RX 6800, RX 6900, W6800", gc: 10.3.0, pci: 73bf 73af 73a5}
  gfx1031: {products: "RX 6700 XT, RX 6800M", gc: 10.3.2, pci: 73df}
  gfx1032: {products: "RX 6600, RX 6650 XT", gc: 10.3.4, pci: 73ff 73ef}
  gfx1033: {products: Steam Deck, gc: 10.3.1, pci: 163f, integrated: yes}
  gfx1034: {products: "RX 6500M, RX 6300M", gc: 10.3.5, pci: 743f}
  gfx1035: {products: Radeon 680M, gc: 10.3.3, pci: 1681 164d, integrated: yes}
  gfx1036: {products: "Raphael, Granite Ridge, Mendocino", gc: 10.3.6 10.3.7, pci: 164e 13c0, integrated: yes}
RDNA 3:
  gfx1100: {products: "RX 7900 XTX, RX 7900 XT, RX 7900 GRE", gc: 11.0.0, pci: 744c}
  gfx1101: {products: "RX 7800 XT, RX 7700 XT", gc: 11.0.3, pci: 7460}
  gfx1102: {products: "RX 7600, RX 7700S", gc: 11.0.2, pci: 7480}
  gfx1103: {products: "Radeon 780M, Radeon 760M", gc: 11.0.1 11.0.4, pci: 15bf, integrated: yes}
RDNA 3.5:
  gfx1150: {products: "Strix Point, Radeon 890M", gc: 11.5.0, pci: 150e, integrated: yes}
  gfx1151: {products: "Strix Halo, Radeon 8060S", gc: 11.5.1, integrated: yes}
  gfx1152: {products: Radeon 840M, gc: 11.5.2, pci: 1114, integrated: yes}
  gfx1153: {products: Radeon 820M, gc: 11.5.3, integrated: yes}
RDNA 4:
  gfx1200: {products: RX 9060, gc: 12.0.0}
  gfx1201: {products: "RX 9070, AI PRO R9700", gc: 12.0.1, pci: 7550 7551}
