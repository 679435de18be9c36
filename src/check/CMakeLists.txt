heddle_folder(check events findings)
