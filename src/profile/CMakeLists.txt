heddle_folder(profile findings device)
