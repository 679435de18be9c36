heddle_folder(findings base jansson m)
