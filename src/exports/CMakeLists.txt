heddle_folder(exports base)
