"""run_cases.py SDK SOURCE CPU_LIBRARY WAY ARGUMENT...: runs each case of the source on the GPU and on the CPU.

It prints `ok NAME` or `wrong NAME ...` for each. WAY is a key of WAYS, and says how the kernels get to the GPU.
"""

import itertools
import random
import re
import sys
from ctypes import (
    CDLL,
    Structure,
    addressof,
    byref,
    c_char_p,
    c_int,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
    cast,
    create_string_buffer,
    sizeof,
)
from pathlib import Path

DIVERGENT, UNIFORM = 1024, 96  # inputs


def inputs():
    """The first are the hardest for division, and the rest mix edges with random bits."""
    chance = random.Random(1)
    triples = [(-(1 << bits - 1), b, 1) for bits in (8, 16, 22, 23, 24, 25, 31, 32, 33) for b in (-1, 1)]
    triples += [(a, b, 0) for a in (0xFFFFFE, 0x7FFFFE, -11) for b in (3, 7, 251)]
    triples += [(-1, 1, 0), (-1, -1, -1), (0, 0, 0), (0, 1, 1)]
    near_multiples = [(top // b * b - 1, b, 0) for b in range(3, 200) for top in (0xFFFFFF, 0x7FFFFF)]

    def number():
        edge = (1 << chance.randrange(64)) + chance.randint(-2, 1)
        return chance.choice([chance.getrandbits(64), chance.getrandbits(chance.randint(1, 64)), edge, -edge])

    triples += [(number(), number(), number()) for _ in range(DIVERGENT - len(triples) - len(near_multiples))]
    return (c_uint64 * (3 * DIVERGENT))(*itertools.chain(*triples, *near_multiples))


def check(status):
    assert status == 0, f"status {status}"


def strings(texts):
    return (c_char_p * len(texts))(*(text.encode() for text in texts))


class Dim3(Structure):
    _fields_ = [(axis, c_uint) for axis in "xyz"]


class Hip:
    def __init__(self, sdk, data):
        self.hip, self.buffers = CDLL(f"{sdk}/lib/libamdhip64.so"), [c_void_p(), c_void_p()]
        for buffer in self.buffers:
            check(self.hip.hipMalloc(byref(buffer), c_size_t(sizeof(data))))
        check(self.hip.hipMemcpyHtoD(self.buffers[0], data, c_size_t(sizeof(data))))
        self.arguments = (c_void_p * 2)(*map(addressof, self.buffers))

    def load(self, image):
        self.module = c_void_p()
        check(self.hip.hipModuleLoadData(byref(self.module), image))

    def launch(self, name, groups, size):
        function = c_void_p()
        check(self.hip.hipModuleGetFunction(byref(function), self.module, name.encode()))
        check(self.hip.hipModuleLaunchKernel(function, groups, 1, 1, size, 1, 1, 0, None, self.arguments, None))

    def run(self, name, groups, size, results):
        self.launch(name, groups, size)
        check(self.hip.hipMemcpyDtoH(results, self.buffers[1], c_size_t(sizeof(results))))


class CodeObject(Hip):
    def __init__(self, sdk, data, source, file):
        super().__init__(sdk, data)
        self.load(Path(file).read_bytes())


class Library(Hip):
    def __init__(self, sdk, data, source, file):
        super().__init__(sdk, data)
        self.library = CDLL(file)

    def launch(self, name, groups, size):
        grid, block = Dim3(groups, 1, 1), Dim3(size, 1, 1)
        check(self.hip.hipLaunchKernel(self.library[name], grid, block, self.arguments, c_size_t(0), None))


class Hiprtc(Hip):
    """With -fgpu-rdc it goes through hiprtcLink, together with the bitcode files among the options."""

    def __init__(self, sdk, data, source, *options):
        super().__init__(sdk, data)
        rtc, program, size = CDLL(f"{sdk}/lib/libhiprtc.so"), c_void_p(), c_size_t()
        flags = [option for option in options if option.startswith("-")]

        def get(what):
            check(rtc[f"hiprtcGet{what}Size"](program, byref(size)))
            check(rtc[f"hiprtcGet{what}"](program, buffer := create_string_buffer(size.value)))
            return buffer.raw

        check(rtc.hiprtcCreateProgram(byref(program), source.encode(), b"cases.hip", 0, None, None))
        assert rtc.hiprtcCompileProgram(program, len(flags), strings(flags)) == 0, get("ProgramLog").decode()
        if "-fgpu-rdc" not in flags:
            self.load(get("Code"))
            return
        link, image, llvm_bitcode = c_void_p(), c_void_p(), 100
        check(rtc.hiprtcLinkCreate(0, None, None, byref(link)))
        parts = [get("Bitcode"), *(Path(option).read_bytes() for option in options if option not in flags)]
        for number, part in enumerate(parts):
            check(rtc.hiprtcLinkAddData(link, llvm_bitcode, part, c_size_t(len(part)), b"%d" % number, 0, None, None))
        check(rtc.hiprtcLinkComplete(link, byref(image), byref(size)))
        self.load(image)


class OpenCl:
    def __init__(self, sdk, data, source, *options):
        self.cl, platform, device = CDLL(f"{sdk}/lib/libOpenCL.so"), c_void_p(), c_void_p()
        gpu, copy_from_host, build_log = c_uint64(4), c_uint64(32), 0x1183
        check(self.cl.clGetPlatformIDs(1, byref(platform), None))
        check(self.cl.clGetDeviceIDs(platform, gpu, 1, byref(device), None))
        context = self.create("Context", None, 1, byref(device), None, None)
        self.queue = self.create("CommandQueue", context, device, c_uint64(0))
        self.buffers = [self.create("Buffer", context, copy_from_host, c_size_t(sizeof(data)), data) for _ in range(2)]
        self.program = self.create("ProgramWithSource", context, 1, strings([source]), None)
        status = self.cl.clBuildProgram(self.program, 1, byref(device), " ".join(options).encode(), None, None)
        log = create_string_buffer(1 << 20)
        check(self.cl.clGetProgramBuildInfo(self.program, device, build_log, c_size_t(len(log)), log, None))
        assert status == 0, log.value.decode()

    def create(self, what, *arguments):
        function, status = self.cl[f"clCreate{what}"], c_int()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        check(status.value)
        return cast(handle, c_void_p)

    def run(self, name, groups, size, results):
        kernel = self.create("Kernel", self.program, name.encode())
        for index, buffer in enumerate(self.buffers):
            check(self.cl.clSetKernelArg(kernel, index, c_size_t(sizeof(buffer)), byref(buffer)))
        sizes = byref(c_size_t(groups * size)), byref(c_size_t(size))
        check(self.cl.clEnqueueNDRangeKernel(self.queue, kernel, 1, None, *sizes, 0, None, None))
        span = c_size_t(0), c_size_t(sizeof(results))
        check(self.cl.clEnqueueReadBuffer(self.queue, self.buffers[1], 1, *span, results, 0, None, None))


WAYS = {"code-object": CodeObject, "library": Library, "hiprtc": Hiprtc, "opencl": OpenCl}


def main(sdk, source_file, cpu_library, way, *arguments):
    source, data, cpu = Path(source_file).read_text(), inputs(), CDLL(cpu_library)
    gpu = WAYS[way](sdk, data, source, *arguments)
    for name in re.findall(r"^CASE\((\w+)\)", source, re.MULTILINE):
        cpu[f"cpu_{name}"](data, expected := (c_uint64 * DIVERGENT)(), DIVERGENT)
        for kernel, groups, size in ((f"divergent_{name}", DIVERGENT // 64, 64), (f"uniform_{name}", UNIFORM, 1)):
            gpu.run(kernel, groups, size, results := (c_uint64 * (groups * size))())
            if wrong := [i for i, (got, right) in enumerate(zip(results, expected, strict=False)) if got != right]:
                i = wrong[0]
                given = ", ".join(map(hex, data[3 * i : 3 * i + 3]))
                print(
                    f"wrong {kernel}({given}) = {results[i]:#x}, not {expected[i]:#x}; {len(wrong)} in all", flush=True
                )
            else:
                print("ok", kernel, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
