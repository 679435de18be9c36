heddle_folder(toolkit exports)
target_compile_definitions(toolkit PRIVATE BUILD_TOOLKIT_BIN="${HEDDLE_TOOLKIT_BIN}"
                           CHECKOUT_TOOLKIT_BIN="${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13/bin")
