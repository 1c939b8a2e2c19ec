(define range (lambda (count list)
  (if (< 0 count) (range (- count 1) (cons count list)) list)))

(define sum (lambda (list total)
  (if list (sum (rest list) (+ total (first list))) total)))

(print (range 5 ()))
(print (quote sum) (sum (range 100000 ()) 0))

; This list outgrows the heap's limit. After the catch it is garbage, and the program goes on.
(print (try (range 1e9 ()) (quote out-of-memory)))
(print (quote sum) (sum (range 1000 ()) 0))
