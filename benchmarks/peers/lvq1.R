# Rscript lvq1.R DIRECTORY RATE: run class::lvq1 on the arrays that lvq_r.py wrote to DIRECTORY.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
read_doubles <- function(name) readBin(name, "double", n = file.size(name) / 8)

labels <- factor(read_doubles("labels"))
data <- matrix(read_doubles("data"), nrow = length(labels))
prototype_labels <- factor(read_doubles("prototype_labels"), levels = levels(labels))
start <- list(x = matrix(read_doubles("prototypes"), ncol = ncol(data)), cl = prototype_labels)
rows <- as.integer(read_doubles("order"))

# lvq1 draws its rows with sample(). Shadow that, so that it presents the workload's own rows.
lvq1 <- class::lvq1
environment(lvq1) <- list2env(list(sample = function(...) rows), parent = environment(lvq1))

elapsed <- system.time(
  learned <- lvq1(data, labels, start, niter = length(rows), alpha = as.numeric(arguments[2]))
)[["elapsed"]]
writeBin(as.vector(learned$x), "learned")
cat(elapsed, format(getRversion()), "\n")
