"""The figures of docs/reference/gemm.md: counts on emulated GPUs, beside Tensile's. None is a time."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import debian_sid
import gemm_programs
import kernel_counts
from gemm_programs import Product
from kernel_counts import MULTIPROCESSORS, print_row
from measuring import BABS, measure

PRODUCTS = [
    Product("f32", "f32", "NN", 1024, 1024, 512),
    Product("f16", "f16", "TN", 1024, 1024, 512),
    Product("bf16", "bf16", "TN", 1024, 1024, 512),
    Product("f16", "f16", "NN", 1000, 770, 330),
    Product("f16", "f16", "TN", 4096, 1, 4096),
    Product("f32", "f32", "NT", 77, 1024, 64, batches=8),
]
NEIGHBOURS = {"gfx1031": "gfx1030", "gfx1103": "gfx1100"}  # the nearest targets that Tensile has


@dataclass(frozen=True)
class Counts:
    product: Product
    dispatches: list[dict]

    def total(self, key):
        return sum(dispatch[key] for dispatch in self.dispatches)

    @property
    def multiply_adds(self):
        return self.product.m * self.product.n * self.product.k * self.product.batches

    @property
    def per_instruction(self):
        """Every instruction counts, scalar ones and waits too, and for all lanes of its wave."""
        return self.multiply_adds / sum(each["wave_instructions"] * each["wave_size"] for each in self.dispatches)

    def cells(self):
        main = max(self.dispatches, key=lambda dispatch: dispatch["wave_instructions"])
        return [
            f"{self.total('lds_bytes') / self.multiply_adds:.3g}",
            f"{self.total('global_bytes') / self.multiply_adds:.3g}",
            f"{self.total('lds_bank_conflicts') / max(1, self.total('lds_instructions')):.2g}",
            str(main["vgprs"]),
            str(main["scratch_size"]),
            str(occupancy(main)),
        ]


def occupancy(dispatch):
    """The waves on a SIMD of RDNA 2 or 3, in whole workgroups. Four SIMDs share 128 KiB of LDS."""
    registers, granule = (1536, 24) if dispatch["target"] == "gfx1100" else (1024, 16)
    x, y, z = dispatch["workgroup"]
    waves = -(-x * y * z // dispatch["wave_size"])
    allocated = -(-dispatch["vgprs"] * dispatch["wave_size"] // 32 // granule) * granule
    by_registers = 4 * min(16, registers // allocated) // waves
    return min(by_registers, 128 * 1024 // max(1, dispatch["lds_size"])) * waves // 4


def count(sdk, target, command, product):
    return Counts(product, gemm_programs.run_checked(sdk, target, command, [product]).dispatches)


def name_of(product):
    batches = f", {product.batches} batches" if product.batches > 1 else ""
    return f"{product.input} {product.layout} {product.m} x {product.n} x {product.k}{batches}"


def print_tables(sdk, ours, tensile):
    """`ours` has a command for each target, and `tensile` is the command that uses Debian's rocBLAS."""
    details = ["LDS bytes", "global bytes", "conflicts", "registers", "spilled", "waves"]
    for target, neighbour in NEIGHBOURS.items():
        print(f"\n{target}, and in brackets Tensile on {neighbour}:\n")
        print_row("m x n x k", "multiply-adds", *details)
        print("|---" * (2 + len(details)) + "|")
        for product in PRODUCTS:
            mine = count(sdk, target, [ours[target]], replace(product, multiprocessors=MULTIPROCESSORS[target]))
            theirs = count(sdk, neighbour, tensile, product)
            print_row(
                name_of(product),
                f"{mine.per_instruction:.3g} ({theirs.per_instruction:.3g})",
                *(f"{a} ({b})" for a, b in zip(mine.cells(), theirs.cells(), strict=True)),
            )


def tensile_command(sdk, folder, root):
    found = debian_sid.libraries(root)
    flags = [f"-isystem{root}/usr/include", found / "librocblas.so.4", "-Wl,--allow-shlib-undefined"]
    return [*debian_sid.loader(root, sdk), gemm_programs.build_with_rocblas(sdk, folder, *flags)]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(*BABS, "-C", folder, "build", "hip", "roctracer", "--gfx", "gfx1100", "--install-deps")
        sdk = folder / "sdk"
        kernel_counts.print_tables(sdk, kernel_counts.build(sdk, folder))
        root = debian_sid.unpack(folder / "debian", "librocblas4", "librocblas-dev")
        print_tables(sdk, gemm_programs.build_alone(sdk, folder, NEIGHBOURS), tensile_command(sdk, folder, root))


if __name__ == "__main__":
    main()
