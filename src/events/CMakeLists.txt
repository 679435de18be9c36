heddle_folder(events base)
