heddle_folder(toolkit exports)
target_compile_definitions(toolkit PRIVATE USUAL_TOOLKIT="${HEDDLE_USUAL_TOOLKIT}"
                           SPARE_TOOLKIT="${HEDDLE_SPARE_TOOLKIT}")
