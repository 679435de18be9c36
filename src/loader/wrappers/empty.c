/* See CMakeLists.txt in the folder above. */
typedef int Nothing;
