heddle_stand_in(curand USES standins_common cuda)
