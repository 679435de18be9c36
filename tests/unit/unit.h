#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* base/error.h has a function of this name. */
#undef fail

#undef fail_msg
#define fail_msg(format, ...) (print_error(format "\n", __VA_ARGS__), _fail(__FILE__, __LINE__))
