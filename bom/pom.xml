<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, which would impose its versions of Kafka, Netty and JUnit on applications. -->
  <groupId>io.penstock</groupId>
  <artifactId>penstock-bom</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>The versions of Penstock's artifacts, and of nothing else</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>client</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>penstock-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>penstock-streams</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>penstock-junit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>broker</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>link</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>protocol</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>rdma-io</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.penstock</groupId>
        <artifactId>storage</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
