heddle_stand_in(cuda UNVERSIONED USES vm check profile events toolkit)
