heddle_stand_in(nvJitLink)
