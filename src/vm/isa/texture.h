#pragma once

#include "vm/isa/selector.h"

Selector select_texture;
