heddle_folder(check profile findings device)
