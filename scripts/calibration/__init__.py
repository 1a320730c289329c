PACKAGES = ("robometrics", "pavebench", "sospa_eval", "passage_eval")
