case $TUNER_TP$TUNER_MICRO_BATCH in
11) echo step_time_s: 2.5 && echo peak_memory_gib: 61.5 ;;
12) echo out of memory && exit 1 ;;
21) echo KeyError: lr && exit 1 ;;
*) echo step_time_s: 3 ;;
esac
