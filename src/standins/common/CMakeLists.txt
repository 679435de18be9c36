heddle_folder(standins_common cuda_headers base m)
