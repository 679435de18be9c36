#pragma once

#include <stdexcept>
#include <string>

// For a call of libheddle or of any library that returns 0 for success.
#define OK(...) require_success((int)(__VA_ARGS__), #__VA_ARGS__)

inline void require(bool holds, const char *otherwise)
{
    if (!holds)
        throw std::runtime_error(otherwise);
}

inline void require_success(int status, const char *call)
{
    if (status != 0) {
        const std::string text = call;
        throw std::runtime_error(text.substr(0, text.find('(')) + " returned " +
                                 std::to_string(status));
    }
}
