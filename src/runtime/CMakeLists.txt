heddle_stand_in(cudart USES cuda base)
