{{ fail (print .Values.password " is not accepted") }}
