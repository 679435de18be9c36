heddle_stand_in(cusparse USES standins_common cuda)
