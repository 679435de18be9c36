heddle_stand_in(cufft USES cuda libheddle base)
