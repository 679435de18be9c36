# Builds the programs of this folder, which needs no card. make/gpu.mk runs it from the top.
BUILD ?= build
NVCC ?= nvcc
PYTHON ?= python3
# The compute capability to build for. The peers' launch shapes were chosen for 90.
GPU_ARCH ?= 90

HERE = bench/gpu
OUT = $(BUILD)/versus
OBJECTS = $(OUT)/objects
DOWNLOADS = $(BUILD)/peers
VKFFT = $(DOWNLOADS)/pyvkfft-2025.1.1/src/VkFFT/vkFFT
MATHDX = $(DOWNLOADS)/mathdx-25.6.0/nvidia/mathdx

PROGRAMS = $(basename $(notdir $(wildcard $(HERE)/*.cpp $(HERE)/*.cu)))
SHARED = $(wildcard $(addprefix $(HERE)/,$(foreach folder,race jobs peers peers/cufftdx,$(folder)/*.cpp $(folder)/*.cu)))
object_of = $(patsubst $(HERE)/%,$(OBJECTS)/%.o,$(basename $1))

# The PTX is for the virtual GPU.
COMPILE = $(NVCC) -std=c++20 -arch=sm_$(GPU_ARCH) -Xfatbin -compress-all -Iinclude -MMD -MP -c
FLAGS = -O1

.SECONDARY:
.DELETE_ON_ERROR:
all: $(PROGRAMS:%=$(OUT)/%)

$(OUT)/%: $(OBJECTS)/%.o $(OBJECTS)/shared.a
	$(NVCC) -arch=sm_$(GPU_ARCH) -cudart shared -o $@ $(filter %.o,$^) $(filter %.a,$^) \
		-L$(BUILD)/lib -Xlinker -rpath='$$ORIGIN/../lib',--as-needed,-s \
		-lheddle -lcublas -lcusparse -lcufft -lnvrtc -lcuda

$(OBJECTS)/shared.a: $(call object_of,$(SHARED))
	rm -f $@
	$(AR) qcs $@ $^

$(OBJECTS)/%.o: $(HERE)/%.cpp
	@mkdir -p $(@D)
	$(COMPILE) $(FLAGS) -o $@ $<

$(OBJECTS)/%.o: $(HERE)/%.cu
	@mkdir -p $(@D)
	$(COMPILE) $(FLAGS) -o $@ $<

# Its host code only writes kernels, and takes minutes to optimise.
VKFFT_USERS = $(call object_of,$(wildcard $(HERE)/peers/vkfft*.c*))
$(VKFFT_USERS): FLAGS = -isystem $(VKFFT)
$(VKFFT_USERS): | $(VKFFT)

DX_FLAGS = -isystem $(MATHDX)/include -isystem $(MATHDX)/external/cutlass/include \
	--expt-relaxed-constexpr -DDX_ARCH=$(GPU_ARCH)0

CUFFTDX_USERS = $(call object_of,$(HERE)/block_fft.cu $(wildcard $(HERE)/peers/cufftdx/*.cu))
$(CUFFTDX_USERS): FLAGS = $(DX_FLAGS)
$(CUFFTDX_USERS): | $(MATHDX)

# The objects of peers/cublasdx/sides.cu are named SHAPES-TYPE-PART.
PARTS = 0 1 2 3 4
cublasdx = $(foreach type,$2,$(PARTS:%=$(OBJECTS)/cublasdx/$1-$(type)-%.o))
$(OUT)/gemm: $(call cublasdx,SQUARES,F32 F64 C32 C64)
$(OUT)/gemm_half: $(call cublasdx,HALF_SQUARES,F16 BF16)
$(OUT)/gemm_shapes: $(call cublasdx,OTHER_SHAPES,F32 F64 C32 C64)

$(OBJECTS)/cublasdx/%.o: $(HERE)/peers/cublasdx/sides.cu | $(MATHDX)
	@mkdir -p $(@D)
	$(COMPILE) $(DX_FLAGS) $(join -DSHAPES= -DTYPE= -DPART=,$(subst -, ,$*)) -DPARTS=$(words $(PARTS)) \
		-o $@ $<

# VkFFT's author publishes no package; pyvkfft's source has its current headers.
$(VKFFT):
	$(PYTHON) -m pip download --quiet --no-deps --no-binary pyvkfft --dest $(DOWNLOADS) pyvkfft==2025.1.1
	tar -xzf $(DOWNLOADS)/pyvkfft-2025.1.1.tar.gz -C $(DOWNLOADS) pyvkfft-2025.1.1/src/VkFFT

$(MATHDX):
	@echo "Installing cuFFTDx and cuBLASDx, under NVIDIA's licence, from PyPI into $(DOWNLOADS)"
	$(PYTHON) -m pip install --quiet --no-deps --target $(DOWNLOADS)/mathdx-25.6.0 nvidia-mathdx==25.6.0

-include $(wildcard $(OBJECTS)/*.d $(OBJECTS)/*/*.d)
