heddle_folder(report profile findings dw elf)
