from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="scaling",
    ext_modules=[CUDAExtension("scaling", ["scale.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
