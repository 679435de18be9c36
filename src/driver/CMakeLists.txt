heddle_stand_in(cuda UNVERSIONED USES vm debug_agent check profile events toolkit)
