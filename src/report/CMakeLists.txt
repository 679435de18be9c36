heddle_folder(report profile findings toolkit capstone dw elf)

set(style_sheet ${CMAKE_CURRENT_SOURCE_DIR}/html/page.css)
set_source_files_properties(html/markup.c PROPERTIES OBJECT_DEPENDS ${style_sheet}
                            COMPILE_DEFINITIONS STYLE_SHEET="${style_sheet}")
